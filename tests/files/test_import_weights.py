import json
from pathlib import Path

from workbench import cli


def parcels(save, column):
    rows = [f"p{n},parcel {n},{'yes' if n % 2 else 'no'},yes,{n + 1}" for n in range(4)]
    return save("parcels.csv", f"id,text,human,judge,{column}", *rows)


def test_import_says_that_it_takes_a_column_as_weights(save):
    for flags in (["--dry-run"], []):
        said = cli("import", parcels(save, "Weight"), *flags).text
        assert "The column 'Weight' is taken as item weights, on 3 items" in said
        assert "give the column another name" in said and "gold/items.jsonl" in said


def test_under_another_name_it_is_an_ordinary_field(save):
    result = cli("import", parcels(save, "Parcel weight"))
    assert result.code == 0 and "item weights" not in result.text
    items = [json.loads(line) for line in Path("gold/items.jsonl").read_text().splitlines()]
    assert "Parcel weight" in items[-1] and not any("weight" in item for item in items)
