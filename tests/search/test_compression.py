import gzip

from hypothesis import given
from hypothesis import strategies as st

from mia.search.compression import read_decompressed_prefix

CONTENT = "".join(f"https://example.org/{index}\n" for index in range(5000)).encode()
COMPRESSED = gzip.compress(CONTENT)


@given(st.sampled_from([CONTENT, COMPRESSED]), st.integers(0, 2 * len(CONTENT)))
def test_output_is_limited_to_max_bytes(data, max_bytes):
    assert read_decompressed_prefix(data, max_bytes) == CONTENT[:max_bytes]


def test_truncated_stream_is_read_up_to_the_truncation():
    prefix = read_decompressed_prefix(COMPRESSED[: len(COMPRESSED) // 2], len(CONTENT))
    assert CONTENT.startswith(prefix)
    assert len(prefix) > len(CONTENT) // 3


def test_data_after_the_stream_is_ignored():
    assert read_decompressed_prefix(COMPRESSED + b"<!-- cached -->", 2 * len(CONTENT)) == CONTENT
