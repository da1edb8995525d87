from pathlib import Path

import pytest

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
        "遷移資料庫之前先備份，不要直接修改".encode("big5"),
        "コミットの前にテストを実行する".encode("shift_jis"),
        "コミットの前にテストを実行する".encode("euc_jp"),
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
