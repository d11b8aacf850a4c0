@tool
class_name BakehouseProbeFile
extends Resource
## What [code]bake-probes[/code] wrote for a level. Give it to a [BakehouseProbes].

## The bytes of the .probes file.
@export_storage var file: PackedByteArray
