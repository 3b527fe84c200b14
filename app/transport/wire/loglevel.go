package wire

import "slices"

// LogLevel counts from 1 for debug. Zero is none given.
type LogLevel uint8

// LogLevels names the levels, lowest first.
func LogLevels() []string {
	return []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
}

// ParseLogLevel returns zero for an unknown name.
func ParseLogLevel(name string) LogLevel { return LogLevel(slices.Index(LogLevels(), name) + 1) }

// JSON returns the name of a level that is not zero.
func (l LogLevel) JSON() []byte { return Quote(LogLevels()[l-1]) }
