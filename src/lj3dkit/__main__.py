from lj3dkit.cli import main

if __name__ == "__main__":
    main(prog_name="lj3dkit")
