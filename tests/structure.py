"""Holds the tree to its rules: which way imports point, what is public, and that links lead
somewhere. Its arguments are the headers that get installed."""

import graphlib
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PARTS = {"graph", "spgemm", "geo", "remote"}
# What each layer may include, beside itself.
BELOW = {"core": set(), "io": {"core"}} | {part: {"core", "io"} for part in PARTS}
FRONT_ENDS = ("cli", "python")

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
            if top == "yoke" and len(rest) > 1:
                yield source, header, "is private; a front end calls only the public interface"
    for source, header in includes("examples"):
        if header not in installed and header.parent != source.parent:
            yield source, header, "is not installed, so users could not follow the example"


def layout_faults() -> Iterator[str]:
    """A layer's top folder has only public headers, and its subfolders have no cycles."""
    for layer in BELOW:
        top = ROOT / "yoke" / layer
        for header in sorted([*top.glob("*.hpp"), *top.glob("*.cuh")]):
            if header not in installed:
                yield f"{header.relative_to(ROOT)} is private, so it belongs in a subfolder"
        needs = defaultdict(set)
        for source, header in includes(f"yoke/{layer}"):
            ours, theirs = folders_of(source)[1:3], folders_of(header)[1:3]
            if len(ours) == len(theirs) == 2 and theirs[0] == layer and ours != theirs:
                needs[ours[1]].add(theirs[1])
        try:
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError as error:
            yield f"yoke/{layer} has a cycle of includes: {' <- '.join(error.args[1])}"


def shared_headers() -> set[Path]:
    """Those that users may include, or that several of the library's sources reach."""
    named = defaultdict(list)
    for source, header in includes("yoke"):
        named[source].append(header)
    readers: Counter[Path] = Counter()
    for source in [each for each in named if each.suffix in (".cpp", ".cu")]:
        reached = [source]
        for file in reached:  # The list grows as it is read.
            reached.extend([each for each in named.get(file, []) if each not in reached])
        readers.update(reached[1:])
    return installed | {header for header, count in readers.items() if count > 1}


def lambda_faults() -> Iterator[str]:
    """The limits in docs/own-algorithms.md say why. The crash needs a GPU, which CI lacks."""
    for header in sorted(filter(Path.is_file, shared_headers())):
        text = header.read_text()
        starts = {
            re.findall(r"^(?!template)[\w\[].*", text[: found.start()], re.MULTILINE)[-1]
            for found in re.finditer(r"^(?! *//).*\[[=\w, ]*\]\s+YOKE_FN\(", text, re.MULTILINE)
        }
        for start in sorted(starts):
            if not re.search(r"\bstatic\b", start):
                yield f"{header.relative_to(ROOT)}: with a YOKE_FN lambda, must be static: {start}"


def prose_of(page: Path) -> str:
    return "".join(page.read_text().split("```")[::2])


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links() -> Iterator[tuple[Path, str]]:
    for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]:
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
    faults += layout_faults()
    faults += lambda_faults()
    faults += [f"{page.relative_to(ROOT)}: {link} leads nowhere" for page, link in dead_links()]
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
