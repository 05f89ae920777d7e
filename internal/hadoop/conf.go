// Package hadoop is what HDFS and YARN share: the configuration files, credentials, and Hadoop's RPC.
package hadoop

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/usererr"
)

// Conf is Hadoop's configuration, with its variables expanded.
type Conf map[string]string

const (
	mostIncludes   = 16 // Nested.
	mostExpansions = 20 // Of one value, as in Hadoop.
	nameNodePort   = "8020"
)

// LoadConf reads the files in the folder that the environment names, if any, and lets settings override them.
func LoadConf(values settings.Values) (Conf, error) {
	conf := Conf{}
	files := confReader{conf: conf, final: map[string]bool{}}
	for _, path := range ConfFiles() {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := files.read(path, 0); err != nil {
			return nil, usererr.New("cannot read the Hadoop configuration: %v", err)
		}
	}
	overrides := Conf{}
	for key, value := range values {
		name, prefixed := strings.CutPrefix(key, settings.HadoopPrefix)
		_, alsoBare := values[name]
		if yields := alsoBare && isHadoopKey(name); isHadoopKey(key) || prefixed && !yields {
			conf[name], overrides[name] = value, value
		}
	}
	expanded := Conf{}
	for key, value := range conf {
		if _, verbatim := overrides[key]; !verbatim {
			value = conf.expand(value)
		}
		expanded[key] = value
	}
	return expanded, nil
}

// isHadoopKey reports whether a setting counts without Spark's prefix. Any other
// could be a served client's, and must not stand in for a variable of the files.
func isHadoopKey(key string) bool {
	family, _, _ := strings.Cut(key, ".")
	return family != key && slices.Contains([]string{"fs", "dfs", "hadoop", "yarn"}, family)
}

// ConfFiles returns the paths that LoadConf looks at.
func ConfFiles() (paths []string) {
	if dir := confDir(); dir != "" {
		for _, name := range []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml"} {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func confDir() string {
	dirs := []string{os.Getenv("HADOOP_CONF_DIR"), os.Getenv("YARN_CONF_DIR")}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		dirs = append(dirs, filepath.Join(home, "etc", "hadoop"), filepath.Join(home, "conf"))
	}
	if named := cmp.Or(dirs[:2]...); named != "" {
		return named
	}
	for _, dir := range append(dirs[2:], "/etc/hadoop/conf") {
		if _, err := os.Stat(dir); err == nil {
			return dir
		}
	}
	return ""
}

// element is any element of a configuration file. A property has its name and value as children or as attributes.
type element struct {
	XMLName   xml.Name
	Name      string    `xml:"name"`
	Value     string    `xml:"value"`
	Final     string    `xml:"final"`
	NameAttr  string    `xml:"name,attr"`
	ValueAttr string    `xml:"value,attr"`
	FinalAttr string    `xml:"final,attr"`
	Href      string    `xml:"href,attr"`
	Children  []element `xml:",any"`
}

// confReader gathers the properties of files. As in Hadoop, a later one wins unless it has no value or an earlier
// one is final, and a setting wins even then.
type confReader struct {
	conf  Conf
	final map[string]bool
}

func (c confReader) read(path string, depth int) error {
	if depth > mostIncludes {
		return fmt.Errorf("%s includes itself", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var root element
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return c.add(root, filepath.Dir(path), depth)
}

func (c confReader) add(e element, dir string, depth int) error {
	switch e.XMLName.Local {
	case "property":
		name, value := strings.TrimSpace(cmp.Or(e.Name, e.NameAttr)), cmp.Or(e.Value, e.ValueAttr)
		if value != "" && !c.final[name] {
			c.conf[name] = strings.TrimSpace(value)
		}
		if cmp.Or(e.Final, e.FinalAttr) == "true" {
			c.final[name] = true
		}
		return nil
	case "include":
		path := strings.TrimPrefix(e.Href, "file://")
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if err := c.read(path, depth+1); !errors.Is(err, fs.ErrNotExist) || len(e.Children) == 0 {
			return err
		}
		// The children are its fallback.
	}
	for _, child := range e.Children {
		if err := c.add(child, dir, depth); err != nil {
			return err
		}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{[^${} ]+\}`)

// expand replaces ${key}, ${env.NAME} and ${env.NAME:-default}, innermost first. It leaves unknown ones as they are.
func (c Conf) expand(value string) string {
	for range mostExpansions {
		at := variable.FindStringIndex(value)
		if at == nil {
			break
		}
		meaning, ok := c.lookUp(value[at[0]+2 : at[1]-1])
		if !ok {
			break
		}
		value = value[:at[0]] + meaning + value[at[1]:]
	}
	return value
}

func (c Conf) lookUp(name string) (string, bool) {
	if name, ok := strings.CutPrefix(name, "env."); ok {
		name, fallback, hasFallback := strings.Cut(name, ":-")
		value, isSet := os.LookupEnv(name)
		return cmp.Or(value, fallback), isSet || hasFallback
	}
	if name == "user.name" {
		name, err := User()
		return name, err == nil
	}
	value, ok := c[name]
	return value, ok
}

// List returns the items of a value that commas separate.
func (c Conf) List(key string) []string {
	return strings.FieldsFunc(c[key], func(r rune) bool { return r == ',' || r <= ' ' })
}

// Kerberos reports whether the cluster wants Kerberos.
func (c Conf) Kerberos() bool {
	return strings.EqualFold(c["hadoop.security.authentication"], "kerberos")
}

// DefaultFS returns the name service or NameNode of the default file system, or "" if that is not HDFS.
func (c Conf) DefaultFS() string {
	rest, ok := strings.CutPrefix(cmp.Or(c["fs.defaultFS"], c["fs.default.name"]), "hdfs://")
	if !ok {
		return ""
	}
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// NameNodes returns the addresses behind the host of an HDFS URL, which is a name service or a NameNode.
func (c Conf) NameNodes(host string) (addresses []string) {
	const addressKey = "dfs.namenode.rpc-address."
	for _, id := range c.List("dfs.ha.namenodes." + host) {
		addresses = append(addresses, c[addressKey+host+"."+id])
	}
	if addresses = slices.DeleteFunc(addresses, func(address string) bool { return address == "" }); len(addresses) == 0 {
		addresses = []string{cmp.Or(c[addressKey+host], host)}
	}
	for i, address := range addresses {
		addresses[i] = WithPort(address, nameNodePort)
	}
	return addresses
}

// WithPort gives an address a port if it has none.
func WithPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + port
	}
	return address
}

// User returns the name by which this process is known to a cluster without Kerberos.
func User() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", usererr.New("cannot tell who is using Hadoop: %v", err).WithHint("set HADOOP_USER_NAME")
	}
	return current.Username, nil
}
