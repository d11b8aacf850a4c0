@tool
class_name BakehouseTome
extends Resource
## What [code]bake-tome[/code] wrote for a level. Give it to a [BakehouseTomeCuller].

## The bytes of the .tome file.
@export_storage var file: PackedByteArray
