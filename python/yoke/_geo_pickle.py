"""A fitted estimator's model and data, as plain values that a pickle can hold."""

from typing import Any

from . import _core
from ._errors import InputError
from ._geo_columns import Column
from ._geo_settings import named_values

_VERSION = 3
_MODEL_FIELDS = [
    name for name in vars(_core.Model) if name[0] != "_" and name not in {"read", "write"}
]


def stored(state: dict[str, Any]) -> dict[str, Any]:
    if "_model" not in state:
        return dict(state)
    # The version is within the model, where a Yoke that knows of no version fails on it.
    model = {field: getattr(state["_model"], field) for field in _MODEL_FIELDS}
    return state | {"_model": model | {"version": _VERSION}, "_data": state["_data"].columns()}


def restored(state: dict[str, Any]) -> dict[str, Any]:
    if "_model" not in state:
        return state
    state = state | {"_model": dict(state["_model"])}
    version = state["_model"].pop("version", 1)
    if version > _VERSION:
        raise InputError(f"this pickle is of version {version}, which takes a newer Yoke")
    if version < 2:
        _upgrade_to_2(state)
    if version < 3:
        _upgrade_to_3(state)
    model = _core.Model()
    for field, value in state["_model"].items():
        setattr(model, field, value)
    coordinates, covariates, time, errors, variables = state["_data"]
    data = _core.Observations.of(coordinates, covariates, time, errors, variables, True)
    data.crs = model.crs
    return state | {"_model": model, "_data": data}


def _upgrade_to_2(state: dict[str, Any]) -> None:
    model = state["_model"]
    state["_order"] = list(range(state["n_features_in_"]))
    for field in ("parameters", "standard_errors"):
        names = ("variance", "range", "smoothness", "nugget")
        model[field] = named_values(dict(zip(names, model[field], strict=True)))
    if (model["distance"], model["trend"]) == (_core.Distance.great_circle, _core.Trend.linear):
        model["trend"], state["trend"] = _core.Trend.cartesian, "cartesian"


def _upgrade_to_3(state: dict[str, Any]) -> None:
    model, table, count = (
        state["_model"],
        state.pop("X_train_"),
        len(state["_model"]["coordinates"]),
    )
    names = model["coordinates"] + model["covariates"]
    columns = [Column(name, table[:, i]) for name, i in zip(names, state["_order"], strict=True)]
    variable = Column(model["value"], state.pop("y_train_"))
    state["_data"] = columns[:count], columns[count:], [], [], [variable]
