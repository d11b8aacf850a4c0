extends SceneTree
## Runs checks. Its arguments are a folder for screenshots, and the names of scripts beside this one.


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	DirAccess.make_dir_recursive_absolute(arguments[0])
	await process_frame
	for name in arguments.slice(1):
		var check: Node = load("res://checks/%s.gd" % name).new()
		check.screenshots = arguments[0]
		root.add_child(check)
		await check.run()
		check.queue_free()
		await process_frame
	quit()
