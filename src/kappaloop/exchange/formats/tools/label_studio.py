"""Label Studio: tasks as JSON, or an annotation a row as CSV and JSON-MIN."""

from kappaloop.exchange.formats.names import key
from kappaloop.exchange.formats.tools.export_reader import (
    ExportReader,
    Record,
    Tool,
    array,
    first,
    obj,
    objs,
    parsed,
)
from kappaloop.files.cells import fold, name_key, number, spell
from kappaloop.files.tables import listed

_CONTROLS = ("choices", "rating", "number", "taxonomy", "pairwise")
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def _read(task: Record, out: ExportReader) -> None:
    if "annotations" not in task:
        _read_row(task, out)
        return
    data = obj(task.get("data"))
    # The tool's own CSV also lets an id in the data stand for the task's.
    id_ = out.item(first(data.get("id"), task.get("id")), data)
    out.skip("drafts: not rated", len(array(task.get("drafts"))))
    for annotation in objs(task["annotations"]):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            out.skip("skipped or cancelled annotations: not rated")
            continue
        if _rejected(annotation):
            out.skip("annotations that a reviewer rejected")
            continue
        if annotation.get("parent_prediction") or annotation.get("last_action") == "prediction":
            out.corrections()
        if annotation.get("parent_annotation"):
            out.found.caution(
                "Some annotations began as copies of others. If those were another rater's, the "
                "raters' agreement is higher than they would reach alone."
            )
        results = objs(annotation.get("result"))
        if not results:
            out.skip("annotations with no label: not rated")
        before = len(out.ratings)
        for name, label in _labels(results, out):
            out.rate(id_, name, _user(annotation.get("completed_by")), label, _note(results))
        if annotation.get("ground_truth"):
            out.adjudications += out.ratings[before:]
    for prediction in array(task.get("predictions")):
        if not isinstance(prediction, dict):
            out.skip("predictions given only by number: export a snapshot with predictions")
            continue
        results = objs(prediction.get("result"))
        for name, label in _labels(results, out):
            out.judge(id_, name, prediction.get("model_version"), label, _note(results))


def _rejected(annotation: Record) -> bool:
    """One that was edited after its review is the rater's new answer."""
    if action := annotation.get("last_action"):
        return bool(action == "rejected")
    reviews = [review for review in array(annotation.get("reviews")) if isinstance(review, dict)]
    reviews.sort(key=lambda review: spell(review.get("created_at")))
    return bool(reviews) and reviews[-1].get("accepted") is False


def _labels(results: list[Record], out: ExportReader) -> list[tuple[object, object]]:
    labels = []
    for result in results:
        kind, value = name_key(spell(result.get("type"))), obj(result.get("value"))
        # A choice about one region also holds that region's place.
        if kind in _CONTROLS and not {"start", "x", "points"} & value.keys():
            label = value.get("selected" if kind == "pairwise" else kind)
            labels.append((result.get("from_name"), _single(label)))
        elif kind != "textarea":
            out.skip("regions and spans: not a label of the whole item")
    return labels


def _single(value: object) -> object:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _note(results: list[Record]) -> str:
    areas = (obj(r.get("value")).get("text") for r in results if r.get("type") == "textarea")
    return "\n".join(spell(_single(text)) for text in areas)


def _user(user: object) -> str:
    if isinstance(user, dict):
        return spell(user.get("email")) or _user(spell(user.get("id")))
    own = number(fold(name := spell(user)))
    return f"user-{int(own)}" if own is not None and own == int(own) else name


def _read_row(row: Record, out: ExportReader) -> None:
    """These forms mix the task's data with the answers, so the user says which is which."""
    wanted = {key(name) for name in (*out.options.gold, *out.options.dimension)}
    if not wanted:
        others = listed([name for name in row if name not in _BOOKKEEPING])
        raise out.error(f"name the column of labels with --dimension. The columns are {others}.")
    id_ = out.item(row.get("id"), {})
    out.found.caution(f"{out.path} gives no items' text or predictions. The JSON export does.")
    names = [name for name in row if key(name) in wanted]
    if not names:
        out.skip("annotations with no label: not rated")
    for name in names:
        label = _single(parsed(row[name]) if spell(row[name])[:1] in ("[", "{") else row[name])
        if isinstance(label, dict) and len(label) == 1 and label.keys() <= set(_CONTROLS):
            label = _single(next(iter(label.values())))
        out.rate(id_, name, _user(row.get("annotator")), label)


TOOL = Tool(
    "Label Studio",
    "Export the project as JSON.",
    lambda keys: (
        {"annotations", "data"} <= keys or {"annotation_id", "annotator", "lead_time"} <= keys
    ),
    _read,
)
