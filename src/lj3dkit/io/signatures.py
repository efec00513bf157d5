"""What a binary file is, so that a message can name it."""

import re

_TEXT, _ELSEWHERE = "save it as CSV UTF-8", "it cannot be read here"
# How each kind starts once it is decompressed, what it is, and the way out.
_KINDS = (
    (rb"\xff\xfe|\xfe\xff|([ -~\t\n]\0){4}|(\0[ -~\t\n]){4}", "UTF-16, not UTF-8 text", _TEXT),
    (rb"PK\x03\x04.{26}(\[Content_Types]|xl/|_rels/|docProps/|mimetype)|\xd0\xcf\x11\xe0", "a workbook", _TEXT),
    (rb"PK\x03\x04.{26}[\w.-]+\.npy", "a NumPy .npz archive", "save the array alone, as .npy"),
    (rb"PK\x03\x04", "a zip archive", "unpack it"),
    (rb"7z\xbc\xaf|Rar!", "a 7-Zip or RAR archive", "unpack it"),
    (rb".{257}ustar", "a tar archive", "unpack it"),
    (rb"\x1f\x8b", "compressed twice", "decompress it once"),
    (rb"BAM\x01|CRAM", "a BAM or CRAM file of alignments", "make contacts of it, as with `pairtools parse`"),
    (rb"BAI\x01|CSI\x01|TBI\x01|PX2\.", "an index", "give the file that it belongs to"),
    (rb"\x26\xfc\x8f\x88", "a bigWig track", "it can be given as --track"),
    (rb"\xeb\xf2\x89\x87", "a bigBed file", "convert it with bigBedToBed"),
    (rb"\x89HDF", "an HDF5 file, such as a cooler", _ELSEWHERE),
    (rb"HIC\0", "a .hic file", _ELSEWHERE),
    (rb"\x93NUMPY", "a NumPy array", _ELSEWHERE),
    (rb"PAR1", "a Parquet file", _ELSEWHERE),
    (rb"ARROW1|FEA1", "an Arrow or Feather file", "save it as Parquet or as text"),
    (rb"RD[AX][23]\n|X\n\0\0\0", "an R data file", "write it as text from R"),
    (rb"\x80[\x02-\x05]", "a Python pickle, which is not safe to load", "write it as text from Python"),
    (rb"MATLAB", "a MATLAB file", "write it as text"),
    (rb"SQLite", "an SQLite database", "write its table as text"),
    (rb"%PDF|\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*", "a picture or a PDF", _ELSEWHERE),
)


def describe_binary(start: bytes) -> str:
    """What follows "FILE is", from the file's first 512 bytes."""
    found = (f"{kind}; {advice}" for pattern, kind, advice in _KINDS if re.match(pattern, start, re.DOTALL))
    return next(found, "not text, nor a binary format that lj3dkit knows; is it damaged?")
