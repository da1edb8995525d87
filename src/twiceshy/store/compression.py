"""Compressing findings. One is too short to compress well alone, so a preset dictionary is used."""

import zlib

# Part of the store's format: what was packed with it cannot be read with any other.
_USUAL = (
    b'"threats":["only_this_host":true,"certain":true,"general":true,"remedy":["","'
    b'"kind":"user_correction""kind":"preference""kind":"api_error""kind":"capability_gap"'
    b'"said":{"text":"","by_agent":true,"quote":"","scope":"global"},"part":1,'
    b'"fix":{"call_id":"exec-","command":"","template":"","advice":["Run it as `","'
    b'"proven":true,"portable":true,"cures_many":true,"anecdotal":true},'
    b'"cue":{"phrases":["],"needed":"unless":"","any_program":true,"host":"codex",'
    b'{"kind":"command_failure","host":"claude-code","session":"","call_id":"toolu_","at":17'
    b',"project":"","mistake":"","command":"","symptom":"error: ","cause":["` fails with \\"'
    b'"],"tags":["],"trigger":{"signatures":["],"program":"","needle":"'
)


def packed(text: str) -> bytes:
    packer = zlib.compressobj(9, zdict=_USUAL)
    return packer.compress(text.encode()) + packer.flush()


def unpacked(stored: str | bytes) -> str:
    if isinstance(stored, str):
        return stored
    return zlib.decompressobj(zdict=_USUAL).decompress(stored).decode()
