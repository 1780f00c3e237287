import zipfile

import pytest

import mmbus
from mmbus.datasets.locate import open_dataset
from mmbus.errors import MmbusError


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mmbus, "__file__", str(tmp_path / "site/mmbus/__init__.py"))
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def test_without_busi_the_message_says_where_to_get_it_and_where_to_put_it(data_folder):
    with pytest.raises(MmbusError, match=f"(?s){data_folder}.*kaggle.*Put the zip"):
        open_dataset("data/busi")


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_download_in_the_data_folder_is_prepared(unpacked, data_folder, source):
    download = data_folder / "archive.zip"
    with zipfile.ZipFile(download, "w") as archive:
        for path in source.glob("*/*"):
            name = path.name.replace("phantom 1_", "benign (1)_").replace(
                "phantom 1.", "benign (1)."
            )
            archive.write(path, f"Dataset_BUSI_with_GT/{path.parent.name}/{name}")
        if unpacked:
            archive.extractall(data_folder)
    if unpacked:
        download.unlink()
    assert len(open_dataset("data/busi").records) == 50
    assert (data_folder / "busi/manifest.csv").exists()


def test_a_broken_download_is_named(data_folder):
    (data_folder / "Dataset_BUSI.zip").write_bytes(b"PK")
    with pytest.raises(MmbusError, match="Download it again"):
        open_dataset("data/busi")
