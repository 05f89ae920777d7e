//go:build yarn && linux

package yarn_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/chert-sql/chert/internal/clustertest"
)

func (c *cluster) awaitExecutors(p *clustertest.Process, active int) {
	clustertest.Eventually(c, fmt.Sprint(active, " executors are active"), func() bool {
		return query(p, "SELECT count(*) FROM system.executors WHERE state = 'ACTIVE'") == fmt.Sprint(active)
	})
}

// behind starts a query that stops at the gate, and returns a wait for its answer to be right.
func (c *cluster) behind(p *clustertest.Process, g *gate, n int) (expectAnswer func()) {
	sql, answer := c.shuffleBehind(g, n)
	got := ask(p, sql)
	g.await(n)
	return func() {
		c.Helper()
		c.expect(got(), answer)
	}
}

func TestYARNAnswersAfterAContainerIsKilled(t *testing.T) {
	c := useCluster(t)
	p, g := c.chert(), c.newGate()
	expectAnswer := c.behind(p, g, 1)
	c.check(syscall.Kill(g.await(1), syscall.SIGKILL)) // It is the only one, and has every map output so far.
	g.await(2)
	g.open()
	expectAnswer()
	c.expectExit(p, 0)
	c.expectEnd(p.ApplicationID(), "SUCCEEDED")
}

func TestYARNAnswersAfterANodeManagerIsKilledWithItsContainers(t *testing.T) {
	c := useCluster(t)
	p, g := c.chert("--num-executors", "2", "--executor-memory", "5g"), c.newGate() // A node has room for one.
	expectAnswer := c.behind(p, g, 2)
	id := p.ApplicationID()
	victim := map[string]string{"nm1": "nm2", "nm2": "nm1"}[c.masterOf(id).node]
	c.kill(victim)
	killed := 0
	for _, running := range c.containers(id) {
		if running.node == victim {
			c.check(syscall.Kill(running.pid, syscall.SIGKILL))
			killed++
		}
	}
	c.expect(fmt.Sprint(killed), "1")
	g.open()
	expectAnswer()

	c.awaitNodes(1)
	c.run("start", victim)
	c.awaitExecutors(p, 2)
	c.expectExit(p, 0)
	c.expectEnd(id, "SUCCEEDED")
}

func TestYARNLeavesNoContainerOfAKilledDriver(t *testing.T) {
	c := useCluster(t)
	g := c.newGate()
	p := c.chert("--num-executors", "2", "--conf", "spark.network.timeout=10s", "-e", g.query(2))
	g.await(2)
	id := p.ApplicationID()
	c.expect(fmt.Sprint(len(c.containers(id))), "3")
	p.Kill()
	c.expectIn(c.expectEnd(id, "FAILED"), "the driver was lost")
	c.await(id, "has no container", func(a app) bool { return a.RunningContainers <= 0 })
}

func TestYARNReplacesPreemptedContainers(t *testing.T) {
	c := useCluster(t)
	g := c.newGate()
	p := c.chert("--queue", "small", "--num-executors", "2", "--executor-memory", "7g", "--conf", "spark.executor.maxNumFailures=1")
	expectAnswer := c.behind(p, g, 2)
	entitled := c.chert("--executor-memory", "4g", "-e", "SELECT count(*) FROM range(9)")
	c.expectExit(entitled, 0)
	g.await(3)
	g.open()
	expectAnswer()
	c.await(p.ApplicationID(), "was preempted", func(a app) bool { return a.NumNonAMContainerPreempted > 0 })
	c.expectExit(p, 0)
}

// preemptMaster has an application of the larger queue ask for both nodes, and then kills it. It might never get them:
// YARN serves the emptier queue first, so each next ApplicationMaster can take the room back.
func (c *cluster) preemptMaster(id string) {
	rival := c.chert("--num-executors", "2", "--executor-memory", "7g", "-e", c.newGate().query(2)).ApplicationID()
	c.await(id, "lost its ApplicationMaster", func(a app) bool { return a.NumAMContainerPreempted > 0 })
	c.App("kill", rival)
}

func TestYARNCarriesOnInClientModeWhenItsMasterIsPreempted(t *testing.T) {
	c := useCluster(t)
	g := c.newGate()
	p := c.chert("--queue", "small", "--conf", "spark.yarn.am.memory=7g", "--conf", "chert.scheduler.executorWait=10m")
	expectAnswer := c.behind(p, g, 1)
	c.preemptMaster(p.ApplicationID())
	g.await(2)
	g.open()
	expectAnswer()
	c.expectExit(p, 0)
	c.expectEnd(p.ApplicationID(), "SUCCEEDED")
}

func TestYARNDoesNotRepeatAScriptWhoseDriverIsPreempted(t *testing.T) {
	c := useCluster(t)
	g := c.newGate()
	p := c.chert("--deploy-mode", "cluster", "--queue", "small", "--driver-memory", "7g", "-e", "SELECT 'once'", "-e", g.query(1))
	g.await(1)
	p.Logged(1, "^once$")
	c.preemptMaster(p.ApplicationID())
	c.expectExit(p, 1)
	c.expectIn(c.expectEnd(p.ApplicationID(), "FAILED"), "preempted")
	c.expect(c.App("logs", p.ApplicationID()).Results(), "once")
}

// Told that there is no check of virtual memory, chert asks for containers that the check kills.
func TestYARNGivesUpOnContainersThatKeepFailing(t *testing.T) {
	c := useCluster(t)
	p := c.chert("--executor-memory", "256m", "--conf", "spark.hadoop.yarn.nodemanager.vmem-check-enabled=false",
		"--conf", "spark.executor.maxNumFailures=2", "-e", c.newGate().query(1))
	c.expectExit(p, 1)
	diagnostics := c.expectEnd(p.ApplicationID(), "FAILED")
	c.expectIn(diagnostics, "2 executors have failed")
	c.expectIn(diagnostics, "virtual memory used); raise --executor-memory")
}

func TestYARNRunsAScriptAgainOnlyIfAsked(t *testing.T) {
	c := useCluster(t)
	loseDriver := func(args ...string) (*clustertest.Process, *gate) {
		g := c.newGate()
		p := c.chert(append(args, "--deploy-mode", "cluster", "-e", g.query(1))...)
		g.await(1)
		c.check(syscall.Kill(c.masterOf(p.ApplicationID()).pid, syscall.SIGKILL))
		return p, g
	}
	p, _ := loseDriver()
	c.expectExit(p, 1)
	c.expectIn(c.expectEnd(p.ApplicationID(), "FAILED"), "failed 1 times")

	p, g := loseDriver("--supervise")
	g.open()
	c.expectExit(p, 0)
	c.expect(p.Results(), "-1\t0\t0")
	c.expectEnd(p.ApplicationID(), "SUCCEEDED")
}

func TestYARNCarriesOnWhenTheResourceManagerFailsOver(t *testing.T) {
	c := useCluster(t)
	p, g := c.chert(), c.newGate()
	expectAnswer := c.behind(p, g, 1)
	active, spare := c.managers()
	c.kill(active)
	c.check(syscall.Kill(g.await(1), syscall.SIGKILL)) // Only the new one can grant another.
	c.run("start", spare)
	c.run("activate", spare)
	g.await(2)
	g.open()
	expectAnswer()
	c.expectExit(p, 0)
	c.expectEnd(p.ApplicationID(), "SUCCEEDED")
	c.expectIn(c.App("list").Results(), p.ApplicationID())
}
