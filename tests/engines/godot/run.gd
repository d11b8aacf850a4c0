extends SceneTree
## Runs checks. Its arguments are a folder for screenshots, and the names of scripts beside this one.


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	DirAccess.make_dir_recursive_absolute(arguments[0])
	await process_frame
	for name in arguments.slice(1):
		var script: GDScript = load("res://checks/%s.gd" % name)
		# An error here would leave Godot running for ever. It has logged why the script cannot be used.
		if not script or not script.can_instantiate():
			break
		var check: Node = script.new()
		check.screenshots = arguments[0]
		root.add_child(check)
		await check.run()
		check.queue_free()
		await process_frame
	quit()
