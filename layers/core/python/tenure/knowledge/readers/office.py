"""DOCX, PPTX and XLSX are zip archives, which are measured before anything unpacks them."""

import io
import zipfile

from tenure.errors import InvalidInput, TooLarge
from tenure.knowledge.checks import encrypted

# A parsed tree takes up to twenty times the memory of its XML.
MAX_TREE_BYTES = 40 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20

_MAX_PARTS = 20_000
# Real documents pack to a tenth or a fiftieth. Below a few megabytes, any ratio is harmless.
_MAX_RATIO = 300
_HARMLESS_BYTES = 8 * 2**20
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_ENCRYPTED_FLAG = 1
# Pictures and the like are held as bytes, and are never parsed.
_UNPARSED = ("/media/", "/embeddings/", "/fonts/")


def open_archive(data: bytes, streamed: str | None = None) -> io.BytesIO:
    """`streamed` is a folder of parts that are read row by row, and so may be larger."""
    if data.startswith(_COMPOUND_FILE):
        if _ENCRYPTED_STREAM in data:
            raise encrypted()
        raise InvalidInput(
            "It is encrypted, or in the Office format of before 2007. "
            "Save a copy in the present format, without a password."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    if any(part.flag_bits & _ENCRYPTED_FLAG for part in parts):
        raise encrypted()
    # Office writes no other method, and only these can be unpacked a bounded piece at a time.
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise zipfile.BadZipFile
    unpacked = sum(part.file_size for part in parts)
    held_apart = (*_UNPARSED, streamed) if streamed else _UNPARSED
    trees = sum(p.file_size for p in parts if not any(f in p.filename for f in held_apart))
    if (
        len(parts) > _MAX_PARTS
        or trees > MAX_TREE_BYTES
        or unpacked > min(MAX_UNPACKED_BYTES, max(_HARMLESS_BYTES, _MAX_RATIO * len(data)))
    ):
        raise TooLarge(
            f"It is too large once unpacked: {unpacked / 2**20:,.0f} MB in {len(parts):,} parts, "
            f"from a file of {len(data) / 2**20:,.1f} MB. Split it into smaller files."
        )
    _check_sizes_are_true(data)
    return io.BytesIO(data)


def _check_sizes_are_true(data: bytes) -> None:
    """The parsers unpack a part in one go, which a part that understates its size would exploit."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for part in archive.infolist():
            stated = part.file_size
            part.file_size += 1
            with archive.open(part) as stream:
                if sum(map(len, iter(lambda: stream.read(2**20), b""))) != stated:
                    raise zipfile.BadZipFile
