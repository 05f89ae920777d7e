package hadoop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chert-sql/chert/internal/settings"
)

func confFolder(t *testing.T, files map[string]string) {
	dir := t.TempDir()
	t.Setenv("HADOOP_CONF_DIR", dir)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestConfigurationIsReadAsHadoopReadsIt(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "etl")
	t.Setenv("SITE", "paris")
	confFolder(t, map[string]string{
		"core-site.xml": "<?xml version='1.0' encoding='ISO-8859-1'?><configuration><property><name>accent</name><value>caf\xe9</value></property></configuration>",
		"hdfs-site.xml": "\ufeff<configuration><property name='short' value='form'/></configuration>",
		"yarn-site.xml": `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
			<xi:include href="hosts.xml"/>
			<xi:include href="absent.xml"><xi:fallback><property name="fallen" value="back"/></xi:fallback></xi:include>
			<property><name> address </name><value>
				${host.${env.SITE}}:${port}
			</value></property>
			<property name="home" value="/user/${user.name}/${env.NO_SUCH_VARIABLE:-x}/${unknown}"/>
			<property name="loop" value="${loop}"/>
		</configuration>`,
		"hosts.xml": `<configuration><property name="host.paris" value="rm"/><property name="port" value="1"/></configuration>`,
	})
	conf, err := LoadConf(settings.Values{"spark.hadoop.port": "2", "spark.hadoop.secret": "a${port}"})
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"accent": "café", "short": "form", "fallen": "back", "address": "rm:2", "home": "/user/etl/x/${unknown}", "loop": "${loop}", "secret": "a${port}",
	} {
		if conf[key] != want {
			t.Errorf("%s is %q, want %q", key, conf[key], want)
		}
	}
}

// The values are those that Hadoop's own Configuration gives.
func TestWhichDefinitionWins(t *testing.T) {
	confFolder(t, map[string]string{
		"core-site.xml": `<configuration>
			<property><name>final</name><value>1</value><final>true</final></property>
			<property name="short" value="1" final="true"/><property name="set" value="1" final="true"/>
			<property name="emptied" value="1"/><property name="open" value="1"/>
			<property><name>unset</name><final>true</final></property>
		</configuration>`,
		"hdfs-site.xml": `<configuration>
			<property name="final" value="2"/><property name="short" value="2"/><property name="open" value="2"/><property name="unset" value="2"/>
			<property><name>emptied</name><value></value></property>
		</configuration>`,
	})
	conf, err := LoadConf(settings.Values{"spark.hadoop.set": "3"})
	if got := fmt.Sprint(conf); err != nil || got != "map[emptied:1 final:1 open:2 set:3 short:1]" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestOtherSettingsAreNoVariables(t *testing.T) {
	confFolder(t, map[string]string{"core-site.xml": `<configuration>
		<property name="lake.host" value="ours"/><property name="fs.s3a.endpoint" value="${lake.host}:${lake.port}"/>
	</configuration>`})
	conf, err := LoadConf(settings.Values{
		"lake.host": "theirs", "lake.port": "2", "spark.hadoop.lake.port": "1", "fs.defaultFS": "bare", "spark.hadoop.fs.defaultFS": "prefixed",
	})
	if err != nil || conf["fs.s3a.endpoint"] != "ours:1" || conf["fs.defaultFS"] != "bare" {
		t.Errorf("got %v and %v", conf, err)
	}
}

func TestDamagedConfigurationIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"<configuration><property>":                                      "yarn-site.xml: XML syntax error",
		`<configuration><include href="absent.xml"/></configuration>`:    "absent.xml: no such file",
		`<configuration><include href="yarn-site.xml"/></configuration>`: "includes itself",
	} {
		confFolder(t, map[string]string{"yarn-site.xml": text})
		if _, err := LoadConf(nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
