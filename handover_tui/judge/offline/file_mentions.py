"""Whether a sentence that names a file says that the file is there."""

import re

# Where a file is planned, removed, made by a run, or only an example, its absence is no news.
_NEED_NOT_EXIST = re.compile(
    r"(?i)\b(?:creat|add|new\b|generat|writ|produc|emit|output|delet|remov|renam|mov|drop|replac|rm\b"
    r"|mv\b|missing"
    r"|no\b|not\b|never|\w+n't|will\b|would\b|was\b|old\b|former|todo|plan|e\.g|example\b"
    r"|such as|ignored|upstream)|削除|作成|新規|追加|删除|创建"
)


def implies_it_exists(prose: str) -> bool:
    """`prose` is the sentence without its paths, whose words would mislead."""
    return not _NEED_NOT_EXIST.search(prose)
