package config

// Briefing holds the keys about escalation, briefs and their delivery.
type Briefing struct{}
