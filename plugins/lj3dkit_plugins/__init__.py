"""The built-in plugins, one per file. They use only the public API of lj3dkit."""
