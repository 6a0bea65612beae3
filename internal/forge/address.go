package forge

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const (
	publicHost = "github.com"
	// actionsAccount stands behind the token of a workflow.
	actionsAccount = "github-actions[bot]"
)

// ParseURL reads a pull request's address as a browser shows it, on any of its tabs. The site has
// only a scheme and a host.
func ParseURL(address string) (site url.URL, ref Ref, err error) {
	errShape := errors.New("a pull request's URL looks like https://HOST/OWNER/REPO/pull/NUMBER")
	parsed, err := parseAddress(address)
	if err != nil || strings.Trim(parsed.Host, ".") == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return site, ref, errShape
	}
	parts := regexp.MustCompile(`^/(\w[\w-]*)/(\.*[\w-][\w.-]*)/pull/([1-9]\d{0,8})(/.*|\.diff|\.patch)?$`).FindStringSubmatch(parsed.Path)
	if parts == nil {
		return site, ref, errShape
	}
	number, err := strconv.Atoi(parts[3])
	return url.URL{Scheme: parsed.Scheme, Host: hostOf(address)}, Ref{Owner: parts[1], Repo: parts[2], Number: number}, err
}

func parseAddress(address string) (*url.URL, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	return url.Parse(address)
}

func hostOf(address string) string {
	parsed, err := parseAddress(address)
	if err != nil {
		return ""
	}
	if host := strings.ToLower(parsed.Host); host != "www."+publicHost {
		return host
	}
	return publicHost
}

// Locate finds the API and its token the way that GitHub Actions and gh do. Of the options, APIURL
// and Account are the operator's config. The address, which the operator typed, may be empty.
func Locate(options Options, address string, getenv func(string) string) Options {
	options.Account = cmp.Or(options.Account, actionsAccount)
	options.APIURL = cmp.Or(options.APIURL, strings.TrimSpace(getenv("GITHUB_API_URL")))
	usual, enterprise := cmp.Or(getenv("GH_TOKEN"), getenv("GITHUB_TOKEN")), cmp.Or(getenv("GH_ENTERPRISE_TOKEN"), getenv("GITHUB_ENTERPRISE_TOKEN"))
	site, err := parseAddress(cmp.Or(options.APIURL, address, getenv("GH_HOST"), publicHost))
	if err != nil {
		return options
	}
	host, named := hostOf(site.String()), hostOf(getenv("GH_HOST"))
	switch {
	case host == publicHost || host == "api."+publicHost:
		options.Token = usual
		return options
	case options.APIURL != "" || host == named:
		options.Token = cmp.Or(enterprise, usual)
	case named == "":
		options.Token = enterprise
	}
	switch {
	case options.APIURL != "":
	case strings.HasSuffix(host, ".ghe.com"):
		options.APIURL = "https://api." + host
	case site.Scheme == "http" && (site.Hostname() == "localhost" || net.ParseIP(site.Hostname()).IsLoopback()):
		options.APIURL = "http://" + host + "/api/v3"
	default:
		options.APIURL = "https://" + host + "/api/v3"
	}
	return options
}

// FullName is HOST/OWNER/REPO in lower case.
func (c *Client) FullName(ref Ref) string {
	return strings.ToLower(c.webHost + "/" + ref.Owner + "/" + ref.Repo)
}

// IsRemote reports whether a git remote, in any of its spellings, is the pull request's repository.
func (c *Client) IsRemote(ref Ref, remote string) bool {
	if remote = strings.TrimSpace(remote); !strings.Contains(remote, "://") {
		remote = "ssh://" + strings.Replace(remote, ":", "/", 1)
	}
	parsed, err := url.Parse(remote)
	path := strings.ToLower("/" + ref.Owner + "/" + ref.Repo)
	// SSH has a port of its own.
	return err == nil && strings.EqualFold(parsed.Hostname(), (&url.URL{Host: c.webHost}).Hostname()) &&
		strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(parsed.Path), "/"), ".git") == path
}

// GitRemote returns where git fetches a pull request, and with which token. The address is on the
// configured host, whatever the API says.
func (c *Client) GitRemote(ref Ref) (address, token string) {
	scheme, _, _ := strings.Cut(c.github.BaseURL(), "://")
	return scheme + "://" + c.webHost + "/" + ref.Owner + "/" + ref.Repo + ".git", c.options.Token
}
