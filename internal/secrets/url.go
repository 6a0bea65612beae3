package secrets

import (
	"regexp"
	"strings"
	"sync"
)

// urlPassword is Fleet's own rule, as gitleaks has none for scheme://user:password@host.
const urlPassword = "url-password"

var (
	credentials = sync.OnceValue(func() *regexp.Regexp {
		// Brackets and quotes belong to a template, or to the code around the address.
		const never = `\s/\\"'<>(){}\[\]` + "`"
		return regexp.MustCompile(`^://([^/\s"':]*):([^` + never + `]+)@([\w.-]*)`)
	})
	// standIn matches a variable, a formatting verb, a port before a query, or a word that manuals use.
	standIn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:\$\w+|%[a-z]|%[a-z_]+%|\d+[?#,;].*|[*x.…]+|(?:my|your|the)?[_-]?(?:p|pw|pwd|pass|passwd|password|secret|token))$`)
	})
	privateHost = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[^.]*$|^127\.|^0\.0\.0\.0$|(?:^|\.)(?:example(?:\.com|\.org|\.net)?|test|invalid|localhost)$`)
	})
)

// urlPasswords finds the passwords in addresses. One for a local or example host is masked but not
// reported, as development setups are full of them.
func urlPasswords(content string) []leak {
	const longest = 2 << 10
	var leaks []leak
	for at := 0; ; at += len("://") {
		next := strings.Index(content[at:], "://")
		if next < 0 {
			return leaks
		}
		at += next
		address := content[at:min(at+longest, len(content))]
		if end := strings.IndexAny(address[len("://"):], "/\n"); end >= 0 {
			address = address[:len("://")+end]
		}
		if !strings.Contains(address, "@") {
			continue
		}
		m := credentials().FindStringSubmatchIndex(address)
		if m == nil {
			continue
		}
		user, password, host := address[m[2]:m[3]], address[m[4]:m[5]], address[m[6]:m[7]]
		if password != user && !isPlaceholder(password) && !standIn().MatchString(password) {
			leaks = append(leaks, leak{rule: urlPassword, parts: []span{{at + m[4], at + m[5]}}, quiet: privateHost().MatchString(host)})
		}
	}
}
