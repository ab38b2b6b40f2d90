"""Reaching a scheduler, and refusing workers that can't do the work."""

import os

import pytest

from heritrix_py.cluster.connecting import connect, full_address
from heritrix_py.cluster.vetting import make_test
from heritrix_py.errors import BadInput, HeritrixError
from tests.support.dask_cluster import DaskCluster


@pytest.mark.parametrize("address", ["", ":8786", "tcp://", "inproc://a/1", "a:b", "a b", "tcp://a:1/x"])
def test_an_address_needs_a_host_and_a_network_scheme(address):
    with pytest.raises(BadInput):
        full_address(address)


def test_the_port_has_a_default():
    assert full_address(" tls://[::1] ") == "tls://[::1]:8786"


def test_a_folder_of_the_same_name_is_not_the_shared_one(tmp_path):
    test = make_test(tmp_path / "token")
    assert "does not share the folder" in test()
    (tmp_path / "token").touch()
    assert test() == ""


def test_a_worker_of_another_version_is_refused_whenever_it_joins(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    info = tmp_path / "old" / "heritrix_py-0.0.1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: heritrix-py\nVersion: 0.0.1\n")
    warnings = []
    with DaskCluster(tmp_path / "dask", workers=1) as dask:
        with connect(dask.address, tmp_path, warnings.append) as cluster:
            sound = cluster.workers()
            monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=os.pathsep)
            dask.add_workers()
            assert cluster.workers() == cluster.workers() == sound
        assert len(sound) == len(warnings) == 1
        assert "it has heritrix-py 0.0.1" in warnings[0]
        with (
            pytest.raises(HeritrixError, match=r"it has heritrix-py 0\.0\.1"),
            connect(dask.address, tmp_path),
        ):
            pass
    assert not list(tmp_path.glob("._cluster-*"))


def test_tls_without_certificates_gets_one_line(cli, site, tmp_path):
    pytest.importorskip("distributed")
    done = cli("crawl", site.url(), "-c", tmp_path, "--cluster", f"tls://127.0.0.1:{site.port}")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "TLS settings" in done.stderr
    assert not site.log
