"""Figures as Markdown tables."""


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|", flush=True)


def milliseconds(seconds):
    return "" if seconds is None else f"{seconds * 1000:,.{2 if seconds < 0.01 else 1}f} ms"
