module fleet/bench

go 1.26.0

require fleet v0.0.0

replace fleet => ../
