import lj3dkit

class Turns(lj3dkit.Proposer):
    def __init__(self, longest: int, share: float = 1.0) -> None: ...
