"""The words that name a source which is no file: a URL, a camera, or standard input."""

import re

STANDARD_INPUT = "-"
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]+://)(?P<rest>.*)", re.DOTALL)
_HOST = re.compile(r"([\w.-]*|\[[\w:]+\])(:[0-9]+)?(?=[/?#]|$)")


def is_url(word: str) -> bool:
    return bool(_URL.fullmatch(word))


def is_stream(word: str) -> bool:
    return word == STANDARD_INPUT or word.startswith("camera:") or is_url(word)


def public_name(word: str) -> str:
    """For messages. Of a URL it has only the scheme and the host: a path or a query may hold a password too."""
    url = _URL.fullmatch(word)
    if url is None:
        return "standard input" if word == STANDARD_INPUT else word
    before, _, after = url["rest"].rpartition("@")
    is_in_doubt = bool(re.search(r"[/?#]", before))  # the @ may end a password, or lie in one that is in the query
    host = None if is_in_doubt else _HOST.match(after)
    return url["scheme"] + (host[0] if host else "...")


def without_secrets(message: str, words: list[str]) -> str:
    """`message`, with any URL in the command line's `words` cut down to its public name."""
    for word in words:
        if url := _URL.search(word):
            message = message.replace(url[0], public_name(url[0]))
    return message
