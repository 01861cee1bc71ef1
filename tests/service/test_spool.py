import tempfile

import pytest

from service.errors import Busy
from service.spool import BLOCK_BYTES, Spool, room_for_replies

DATA = bytes(range(256)) * (BLOCK_BYTES // 100)


def test_with_no_temporary_folder_a_spool_stays_in_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    spool = Spool(room_for_replies(2**30))
    for piece in (b"first", DATA):
        spool.write(piece)
    assert b"".join(spool.blocks()) == bytes(spool) == b"first" + DATA


def test_a_closed_spool_gives_its_room_back_and_takes_no_more():
    room = room_for_replies(len(DATA) + 1)
    first, second = Spool(room), Spool(room)
    first.write(DATA)
    with pytest.raises(Busy, match="GLR_MAX_REPLY_BYTES"):
        second.write(DATA)
    first.close()
    first.write(DATA)
    second.write(DATA)
    assert (room.held, bytes(second)) == (len(DATA), DATA)
    second.close()
