"""Names from the user's data, made harmless wherever they are shown."""

import hashlib
import re
import unicodedata
from pathlib import PureWindowsPath

# Controls, surrogates, line breaks, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_PATH_START = r"(?:~?/|\.\.?/|[A-Za-z]:[\\/]|\\\\)"
_FOLDERS = re.compile(rf"(?<![^\s(\[\"'=]){_PATH_START}(?:[^\s/\\]+[/\\])*(?=[^\s/\\])")
_PLAIN_STEM = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,47}")


def printable(text: str) -> str:
    """Spell out the characters that a terminal or a browser would act on."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    text = printable(text)
    formula = unicodedata.normalize("NFKC", text).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if formula and not re.fullmatch(r"-[0-9]+(\.[0-9]+)?", text) else text


def is_path(value: str) -> bool:
    return re.match(_PATH_START, value) is not None


def base_name(path: str) -> str:
    return PureWindowsPath(path).name or path  # reads both kinds of separator


def without_folders(sentence: str) -> str:
    """Cut each path in a sentence to its base name."""
    return _FOLDERS.sub("", sentence)


def page_name(client: str) -> str:
    """A file name that depends on this client's name alone, and is unique on any disk, whatever its case."""
    if _PLAIN_STEM.fullmatch(client):
        return f"{client}.html"
    letters = unicodedata.normalize("NFKD", client).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9]+", letters))[:32] or "client"
    return f"{stem}~{hashlib.sha256(client.encode()).hexdigest()[:12]}.html"  # no plain stem has a tilde
