"""Printing a benchmark's figures."""


def show(title, header, rows):
    """Print a Markdown table, aligned for a terminal too."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = [
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |" for row in cells
    ]
    print("", title, "", *lines, sep="\n", flush=True)


class Silent:
    """Follows a meter's trials without a word."""

    def say(self, text=""):
        pass

    watch = await_return = say
