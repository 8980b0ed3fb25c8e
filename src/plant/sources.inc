// The types of source. Each has its file in sources/.
SOURCE(files)
SOURCE(mqtt)
SOURCE(kepware)
SOURCE(telegraf)
SOURCE(line_protocol)
SOURCE(sparkplug)
SOURCE(sql)
SOURCE(opcua)
