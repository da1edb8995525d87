"""Skip a call without parsing its payload, if it lacks the words that any guard would need."""

_KEPT = b"0123456789abcdefghijklmnopqrstuvwxyz"
_FOLD = b" " * 48 + _KEPT[:10] + b" " * 7 + _KEPT[10:] + b" " * 6 + _KEPT[10:] + b" " * 133


# Every call that changes a file has one of these. `redirect` stands for a `>` to a file.
EDIT_WORDS = (
    b"edit multiedit notebookedit write create delete replace patch editor redirect tee rm mv cp "
    b"sed,i sed,ei sed,place gsed remove,item set,content add,content out,file"
)


def words(json: bytes) -> list[bytes]:
    """Return the payload's runs of ASCII letters and digits, in lower case.

    Quotes are dropped, as they are in the shell.
    """
    for escape in (b"\\\\", b"\\n", b"\\t", b"\\r"):
        json = json.replace(escape, b" ")
    if b">" in json:
        for harmless in (b">&", b">/dev/null", b"> /dev/null"):
            json = json.replace(harmless, b" ")
        json = json.replace(b">", b" redirect ")
    return json.replace(b'\\"', b"").translate(_FOLD, b"\"'").split()


def catches(sieve: list[tuple[bytes, ...]], json: bytes) -> bool:
    return any(map(set(words(json)).issuperset, sieve))
