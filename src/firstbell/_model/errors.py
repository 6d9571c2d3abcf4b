class FirstbellError(Exception):
    """Input that firstbell cannot use, with the file and line where they are known."""

    def __init__(self, message: str, *, path: str | None = None, line: int | None = None) -> None:
        super().__init__(f"{place(path, line)}: {message}" if path else message)
        self.message = message
        self.path = path
        self.line = line


class MachineError(FirstbellError):
    """The input was fine, but this machine could not do the work."""


class TemplateError(FirstbellError):
    """The file has to be rendered before it means anything."""


def place(path: str | None, line: int | None) -> str:
    if path is None:
        return "the environment"
    return f"{path}:{line}" if line else path
