import io
import tarfile
import zipfile

import pytest

from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes
from scenegauge.formats.archives.paths import archived_files, is_archive

FILES = {"b/one.txt": b"first" * 300, "a.txt": b"second", "b/._one.txt": b"clutter"}


def pack(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in FILES.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(path, "w:" + path.suffix[1:].replace("tar", "")) as archive:
        for name, data in FILES.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, "a.txt"
        archive.addfile(link)
    return path


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.xz", "x.tar.gz"])
def test_members_are_read_in_any_order(tmp_path, name):
    path = pack(tmp_path / name)
    assert is_archive(path)
    members = archived_files(path)
    assert [member.relative_to(path).as_posix() for member in members] == ["b/one.txt", "a.txt"]
    for member in [*reversed(members), *members]:
        assert read_bytes(member) == FILES[member.relative_to(path).as_posix()]
    with pytest.raises(InputError, match="the limit is 100 bytes"):
        read_bytes(members[0], limit=100)


@pytest.mark.parametrize("name", ["x.zip", "x.tar.xz"])
def test_a_cut_archive_is_named(tmp_path, name):
    path = pack(tmp_path / name)
    path.write_bytes(path.read_bytes()[:120])
    with pytest.raises(InputError, match="damaged or cut short"):
        archived_files(path)


def test_a_member_of_a_huge_claimed_size_is_refused_at_once(tmp_path):
    info = tarfile.TarInfo("big")
    info.size = 1 << 32
    (tmp_path / "x.tar").write_bytes(info.tobuf() + bytes(1024))
    with pytest.raises(InputError, match="expands past"):
        archived_files(tmp_path / "x.tar")


def test_an_archive_is_known_by_its_content(tmp_path):
    path = pack(tmp_path / "x.tar.gz").rename(tmp_path / "download")
    assert [read_bytes(member) for member in archived_files(path)] == [FILES["b/one.txt"], FILES["a.txt"]]
