"""Holds the tree to its rules: which way imports point, what is installed, and that links lead
somewhere. Its arguments are the headers that get installed."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PARTS = {"graph", "spgemm", "geo", "remote"}
# What each layer may include, beside itself.
BELOW = {"core": set(), "io": {"core"}} | {part: {"core", "io"} for part in PARTS}
# The front ends ship with the library, so they may share its wording and its parsers. They compute
# only through its public calls.
FRONT_ENDS = ("cli", "python")
BACK_ENDS = {"algorithms", "cpu", "cuda", "distributed", "operators", "partition", "tasks"}

installed = {Path(header).resolve() for header in sys.argv[1:]}


def includes(folder: str) -> Iterator[tuple[Path, Path]]:
    """Each source in a folder, with each file of ours that it includes."""
    for source in sorted((ROOT / folder).rglob("*")):
        if source.suffix not in (".hpp", ".cpp", ".cuh", ".cu"):
            continue
        text = source.read_text()
        for name in re.findall(r"^\s*#\s*include <(yoke/.*)>", text, re.MULTILINE):
            yield source, ROOT / name
        for name in re.findall(r'^\s*#\s*include "(.*)"', text, re.MULTILINE):
            yield source, (source.parent / name).resolve()


def folders_of(path: Path) -> tuple[str, ...]:
    return path.relative_to(ROOT).parts[:-1]


def bad_includes() -> Iterator[tuple[Path, Path, str]]:
    for layer, below in BELOW.items():
        for source, header in includes(f"yoke/{layer}"):
            if folders_of(header)[:2] not in {("yoke", each) for each in below | {layer}}:
                yield source, header, "is not below it; move what they share down"
            if source in installed and header not in installed:
                yield source, header, "is not installed with it"
    for front_end in FRONT_ENDS:
        for source, header in includes(front_end):
            top, *rest = folders_of(header)
            if top not in ("yoke", front_end):
                yield source, header, "is not the library's"
            if top == "yoke" and BACK_ENDS.intersection(rest):
                yield source, header, "is a back end; call the public interface"
    for source, header in includes("examples"):
        if header not in installed and header.parent != source.parent:
            yield source, header, "is not installed, so users could not follow the example"


def prose_of(page: Path) -> str:
    return "".join(page.read_text().split("```")[::2])


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links() -> Iterator[tuple[Path, str]]:
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield page, link
    # Comments and messages name pages too.
    for source in (path for folder in ("yoke", "cli") for path in (ROOT / folder).rglob("*.?pp")):
        for link in re.findall(r"docs/[\w-]+\.md", source.read_text()):
            if not (ROOT / link).exists():
                yield source, link


def main() -> int:
    if not installed:
        sys.exit("name the headers that get installed")
    faults = [
        f"{source.relative_to(ROOT)}: {header.relative_to(ROOT)} {cause}"
        for source, header, cause in bad_includes()
    ]
    faults += [f"{page.relative_to(ROOT)}: {link} leads nowhere" for page, link in dead_links()]
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
