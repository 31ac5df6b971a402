// Package risk says what a plan's changes make worse. Its rules are data, in the folder rules, and each names one of
// a few judges that compare an object before and after. It touches nothing but the values that it is given.
package risk
