// Package stress holds the tests and benchmarks that put the whole service
// under load, kill it, and approach it as another user.
package stress
