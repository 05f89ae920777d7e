package settings

// Settings of adaptive execution.
var (
	Adaptive = define("spark.sql.adaptive.enabled", "true", boolean,
		"Whether the measured sizes of shuffles decide how the stages after them run.")
	AdvisoryPartitionSize = define("spark.sql.adaptive.advisoryPartitionSizeInBytes", "8MiB", ParseSize,
		"The size up to which small partitions are coalesced, and down to which skewed ones are split.")
	CoalescePartitions = define("spark.sql.adaptive.coalescePartitions.enabled", "true", boolean,
		"Whether one task reads several small partitions of a shuffle.")
	MinPartitionSize = define("spark.sql.adaptive.coalescePartitions.minPartitionSize", "256KiB", ParseSize,
		"The size below which partitions are coalesced even if that leaves slots idle.")
	SkewJoin = define("spark.sql.adaptive.skewJoin.enabled", "true", boolean,
		"Whether several tasks share a skewed partition of a join.")
	SkewFactor = define("spark.sql.adaptive.skewJoin.skewedPartitionFactor", "5", realBetween(0, 1_000_000),
		"A skewed partition is over this many times the median size.")
	SkewThreshold = define("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "16MiB", ParseSize,
		"A skewed partition is also over this size.")
)
