"""Print docs/settings.md from the settings' own descriptions."""

import json

from msgspec import inspect

from nearsyn_spark.settings import choices_of, setting_fields

print("""# Settings

Jobs take `--config FILE.toml` and any number of `--set section.key=value`, which win over the file. In Python, pass
`settings={"counts.window": 3}`. A list is written `--set refresh.stages=count,associate`, or as in TOML. `conf/` has
presets for Web 1T and Google Books. `python scripts/settings_reference.py` writes this page.

| Key | Default | Meaning |
|---|---|---|""")
for key, field in setting_fields().items():
    kind = inspect.type_info(field.type)
    choices = ", ".join(f"`{choice}`" for choice in choices_of(kind))
    default = "unset" if field.default is None else f"`{json.dumps(field.default)}`"
    print(f"| `{key}` | {default} | {kind.extra_json_schema['description']}{choices and f'. One of {choices}'} |")
