"""The key, and sealing records with it."""

import base64
import hashlib
import hmac
import re
import secrets
import zlib
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from journal import files
from journal.errors import JournalError
from journal.store.records import Unreadable

PREFIX = "journal-key-"
RECORD_LIMIT = 32 * 1024 * 1024


class Key:
    def __init__(self, secret: bytes) -> None:
        def derive(purpose: str, length: int) -> bytes:
            return HKDF(SHA256(), length, None, f"journal 1 {purpose}".encode()).derive(secret)

        self._cipher = AESSIV(derive("seal", 64))
        self._naming = derive("name", 32)
        self.fingerprint = derive("fingerprint", 8).hex()
        checked = secret + hashlib.sha256(secret).digest()[:3]
        self.text = PREFIX + base64.b32encode(checked).decode().lower()

    @classmethod
    def generate(cls) -> "Key":
        return cls(secrets.token_bytes(32))

    @classmethod
    def parse(cls, text: str) -> "Key":
        """Takes a key as people paste it: quoted, wrapped or in capitals."""
        code = re.sub(r"[\s\"'\ufeff]", "", text).lower().removeprefix(PREFIX)
        if re.fullmatch("[a-z2-7]{56}", code):
            key = cls(base64.b32decode(code.upper())[:32])
            if key.text == PREFIX + code:
                return key
        raise JournalError("that key is incomplete or mistyped; copy it again from `journal key`")

    @classmethod
    def read(cls, path: Path) -> "Key":
        return cls.parse(files.read_text(path))

    def name(self, record_id: str) -> str:
        return hmac.digest(self._naming, record_id.encode(), "sha256").hex()[:32]

    def seal(self, name: str, data: bytes) -> bytes:
        if len(data) > RECORD_LIMIT:
            raise JournalError(f"a record may hold {RECORD_LIMIT >> 20} MB at most; store less")
        return self._cipher.encrypt(zlib.compress(data), [name.encode()])

    def open(self, name: str, sealed: bytes) -> bytes:
        inflater = zlib.decompressobj()
        try:
            data = inflater.decompress(self._cipher.decrypt(sealed, [name.encode()]), RECORD_LIMIT)
        except (InvalidTag, ValueError, zlib.error):
            raise Unreadable("altered, or sealed with another key") from None
        if not inflater.eof:
            raise Unreadable("cut short, or over the size limit")
        return data
