from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.core import textfile
from twiceshy.core.errors import TwiceshyError

CHINESE = "- 迁移数据库之前先备份，不要直接修改已经合并的文件。\r\n"


@pytest.mark.parametrize("text", [CHINESE, "用 pnpm\n", f"## 模式\n{CHINESE}✅ café 囧\n"])
def test_gb18030_comes_back_byte_for_byte(text):
    read, encoding = textfile.decode(data := text.encode("gb18030"), Path(), or_chinese=True)
    assert (read, encoding.encode(read)) == (text, data)


@pytest.mark.parametrize(
    "data",
    [
        "Grüße für später".encode("latin-1"),
        "Перед изменением читать правила".encode("cp1251"),
        "Use Müller's template".encode("cp1252"),
        "Write café with its accent".encode("cp1252"),
        "コミットの前にテストを実行する".encode("shift_jis"),
        "커밋하기 전에 항상 테스트를 실행하고 결과를 확인하세요".encode("euc_kr"),
        "préféré, été, déjà, café, ".encode() + "pâte".encode("latin-1"),
        CHINESE.encode()[:-4],
        (CHINESE * 20).encode("gb18030") + "- 不要使用\n".encode(),
        CHINESE.encode("utf-16-le"),
    ],
)
def test_nothing_else_is_taken_for_it(data):
    with pytest.raises(TwiceshyError, match="not UTF-8"):
        textfile.decode(data, Path(), or_chinese=True)


def test_big5_comes_back_byte_for_byte():
    text = "- 遷移資料庫之前先備份，不要直接修改已經合併的檔案。\n"
    read, encoding = textfile.decode(data := text.encode("big5"), Path(), or_chinese=True)
    assert (read, encoding.encode(read)) == (text, data)


def test_a_file_that_a_host_reads_is_never_taken_for_chinese():
    with pytest.raises(TwiceshyError, match="line 2: this is not UTF-8"):
        textfile.decode(f"# Rules\n{CHINESE}".encode("gb18030"), Path())


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=40))
def test_any_text_with_a_byte_order_mark_is_read(codec, text):
    read, encoding = textfile.decode(data := f"\ufeff{text}".encode(codec), Path())
    assert (read, encoding.encode(read)) == (text, data)


@given(st.lists(st.binary(max_size=3) | st.just(CHINESE.encode("gbk")), max_size=4).map(b"".join))
def test_whatever_is_read_is_written_back_exactly(data):
    if found := textfile.detect(data, or_chinese=True):
        assert found[1].encode(found[0]) == data
