import pytest
from hypothesis import given
from hypothesis import strategies as st

from sempar.data.fences import unfenced


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("```sql\nSELECT 1\n```", "SELECT 1"),
        ("```SQL\r\nSELECT 1\r\n```\r\n", "SELECT 1"),
        ("```\nSELECT `a b` FROM t\n```", "SELECT `a b` FROM t"),
        ("Here's one:\n\n```sql\nSELECT 'a'\n```\nIt's short.\n```\n1\n```", "SELECT 'a'"),
        ("Here's the query: ```sql\nSELECT 1```", "SELECT 1"),
        ("Try this.\n```\nSELECT 1", "SELECT 1"),
        ("```python\nif x:\n    y()", "if x:\n    y()"),
        ("```SELECT 1```", "SELECT 1"),
        ("```SELECT\n1```", "SELECT\n1"),
        ("```sql SELECT 1```", "SELECT 1"),
        ("~~~python\nx = 1\n~~~", "x = 1"),
        ("1. Run:\n   ```python\n   if x:\n       y()\n   ```", "if x:\n    y()"),
        ("```python\n    return x\n```", "    return x"),
        ("    return x\n```\nThat returns x.", "    return x"),
        ("    return x\n\n```python\nprint(f())\n```", "    return x"),
        ("SELECT 1;\n```", "SELECT 1;"),
        ("```python\nprint('```')\n```", "print('```')"),
        ("```sql\nSELECT 'open\n```\nDone.", "SELECT 'open"),
        ("```sql\n```", ""),
        ("`ls -l`\n", "ls -l"),
        ("Use this command: `ls -l`", "ls -l"),
        ("`ls -l`\n\nThis lists `.` in full.", "ls -l"),
    ],
)
def test_code_comes_out(text, code):
    assert unfenced(text) == code


@pytest.mark.parametrize(
    "text",
    [
        "",
        "    return x \n",
        "SELECT `first name` FROM t",
        "Select a from `t`",
        "`a` + `b`",
        "echo `date`",
        "x = ~~~y",
        "print('```')",
        'def f():\n    """Use:\n    ```\n    f()\n    ```\n    """',
    ],
)
def test_anything_else_is_untouched(text):
    assert unfenced(text) == text


@given(st.text("`~ \n\"'sql:A"))
def test_nothing_is_invented(text):
    assert "".join(unfenced(text).split()) in "".join(text.split())


@pytest.mark.parametrize(
    "text",
    [
        "<think>Perhaps\n```python\nf(0)\n```\nNo.</think>\n```python\nf(1)\n```",
        "<think>Easy.</think>\n\nf(1)",
        "First:\n```bash\npip install f\n```\nThen:\n```python\nf(1)\n```",
        "Here is the code\n```\nf(1)",
        "Here's the users' list: ```python\nf(1)\n```",
    ],
)
def test_the_answer_is_found_behind_a_prelude(text):
    assert unfenced(text) == "f(1)"
