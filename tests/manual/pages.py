"""Reads the manual: a page's code blocks, the commands in them, and the files that it shows."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
SHELLS = ("", "sh", "bash", "shell", "console")
LANGUAGES = {".toml": "toml", ".py": "python"}

_BLOCK = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)", re.MULTILINE
)
# Not the program's name in a path or a requirement, nor in a diagram or a sentence.
_COMMAND = re.compile(r"(^|[|;&(] *)(\w+=\S* +)*(heritrix-py|curl)( |\)|$)|^export \w+=")


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    introduction: str

    @property
    def commands(self):
        return commands_in(self.text) if self.language in SHELLS else []


def commands_in(text):
    """The lines that run `heritrix-py` or `curl`, or set a variable for them, without their comments."""
    lines = re.sub(r" *\\\n *", " ", text).splitlines()
    lines = [re.sub(r"(^|\s+)# .*", "", line.strip()).removeprefix("$ ") for line in lines]
    return [line for line in lines if _COMMAND.search(line)]


class Page:
    def __init__(self, name, text):
        self.name, self.blocks = name, []
        self._prose, end = "", 0
        for found in _BLOCK.finditer(text):
            prose, end = text[end : found.start()], found.end()
            code = dedent(found["fenced"] or found["indented"] or "")
            self.blocks.append(Block(found["language"] or "", code, prose.strip().split("\n\n")[-1]))
            self._prose += prose
        self._prose += text[end:]

    @property
    def commands(self):
        return [line for block in self.blocks for line in block.commands]

    @property
    def mentions(self):
        """Commands in sentences and tables, and in files such as a systemd unit."""
        spans = re.findall(r"`([^`]+)`", self._prose.replace("\n", " ").replace(r"\|", "|"))
        files = "".join(block.text for block in self.blocks if block.language not in SHELLS)
        inline = [span for span in spans if span.startswith("heritrix-py ")]
        return inline + re.findall(r"/(heritrix-py .*)", files)

    def files_for(self, block, name):
        """The file that a command in `block` reads, if the page shows one, and the files that it names."""
        shown = [each for each in self.blocks if each.language == LANGUAGES.get(Path(name).suffix)]
        if not shown:
            return {}
        named = [each for each in shown if name in each.introduction + each.text.partition("\n")[0]]
        place = self.blocks.index
        chosen = min(named or shown, key=lambda each: abs(place(each) - place(block)))
        files = {name: chosen.text}
        later = (each for each in self.blocks[place(chosen) :] if not each.language and not each.commands)
        for other in re.findall(r'"([\w-]+\.(?:txt|py))[":]', chosen.text):
            files |= self.files_for(chosen, other) or {other: next(later).text}
        return files


def read_manual():
    paths = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    return [Page(path.name, path.read_text(encoding="utf-8")) for path in paths]
