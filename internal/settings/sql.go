package settings

// Settings of planning and execution.
var (
	BatchSize = define("chert.sql.batchSize", "4096", between(1, 1<<16),
		"The most rows that an operator passes on at a time.")
	ShufflePartitions = define("spark.sql.shuffle.partitions", "0", between(0, 100_000),
		"Partitions after a shuffle. 0 follows the size of the data and the number of cores.")
	BroadcastThreshold = define("spark.sql.autoBroadcastJoinThreshold", "auto", broadcastSize,
		"The largest estimated join side that is broadcast. -1 turns broadcast joins off; auto follows memory and the number of executors.")
	OptionalRules = define("chert.sql.optimizer.enabled", "true", boolean,
		"Whether the rewrites that only make a query faster are applied.")
	RuntimeFilters = define("spark.sql.optimizer.runtime.bloomFilter.enabled", "true", boolean,
		"Whether the keys of a join's smaller side filter the scans of its larger side.")
	RecursionLimit = define("spark.sql.cteRecursionLevelLimit", "100", between(1, 100_000),
		"The most iterations of a recursive CTE.")
	RecursionRows = define("spark.sql.cteRecursionRowLimit", "1000000", between(-1, 1<<31-1),
		"The most rows that a recursive CTE may give. -1 is no limit.")
	TimeZone = define("spark.sql.session.timeZone", "UTC", timeZone,
		"The zone in which timestamps are read and shown.")
	DoubleQuotedIdentifiers = define("spark.sql.ansi.doubleQuotedIdentifiers", "false", boolean,
		"Whether text in double quotes is always a name.")
	SpillThreshold = define("chert.sql.spillThreshold", "auto", sizeOrAuto,
		"The most that one operator holds before it spills to disk. auto leaves it to the memory budget.")
	ShuffleMemory = define("chert.shuffle.memory", "auto", sizeOrAuto,
		"The size of the memory tier in front of the shuffle store. At 0 every block goes through Badger; auto is a third of the memory budget.").atStart()
)

// Settings of what SQL means.
var (
	DynamicOverwrite = define("spark.sql.sources.partitionOverwriteMode", "static", either("static", "dynamic"),
		"What INSERT OVERWRITE replaces: static is every partition that its PARTITION clause matches, and dynamic only those that get rows.")
	LastMapKeyWins = define("spark.sql.mapKeyDedupPolicy", "EXCEPTION", either("EXCEPTION", "LAST_WIN"),
		"What a repeated key does to a function that builds a map: EXCEPTION fails, and LAST_WIN keeps the later value.")
	SubstituteVariables = define("spark.sql.variable.substitute", "true", boolean,
		"Whether ${name} in a script or the shell is replaced by a variable's value.")
)

func broadcastSize(text string) (int64, error) {
	if text == "-1" {
		return -1, nil
	}
	return sizeOrAuto(text)
}
