import pytest

from sempar.languages.detection import detect_language


@pytest.mark.parametrize(
    ("language", "programs"),
    [
        ("json", ['{"a": 1}', "null", '[{"b": true}]']),
        ("sql", ["SELECT count(*) FROM t", "with a as (select 1) select * from a"]),
        ("brackets", ["[IN:A [SL:B c d ] ]", "[IN:A ]"]),
        ("brackets", ["(select name)", "(select (max age))"]),
        ("brackets", ['lights.set(room="hall", level=-1)', "stop()"]),
        ("brackets", ["answer(city(loc_2(stateid('ohio'))))", "move(A, B)"]),
        ("brackets", ["{'name': 'stop', 'now': True}"]),
        ("brackets", ["wake me at [time : six] please", "hello", "play [song : so what]"]),
        (None, ["MATCH (c:City) RETURN c.name", "MATCH (c:City) RETURN c LIMIT 1"]),
        (None, ["SELECT ?x WHERE { ?x a wd:Q5 }"]),
        ("lambda", ["( lambda $0 e ( city $0 ) )", "( size s0 )"]),
        ("prolog", ["answer(A,(lake(A),loc(A,B)))"]),
        ("python", ["x = sorted(y)", "if x:", "print(x)"]),
        (None, ["lights-on", "lights-off"]),
        (None, ["ls -l | wc", "turn on the lamp"]),
    ],
)
def test_one_broken_program_does_not_change_the_choice(language, programs):
    assert detect_language(programs * 100) == language
    assert detect_language(['{"a": (', *programs * 6]) == language
