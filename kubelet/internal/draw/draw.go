// Package draw makes the random choices of the generators that feed the comparisons with upstream.
package draw

// Source is a seeded generator, such as one that embeds a *rand.Rand.
type Source interface{ IntN(n int) int }

// Chance is true that many times in a hundred.
func Chance(s Source, percent int) bool { return s.IntN(100) < percent }

// One returns one of the choices.
func One[T any](s Source, choices ...T) T { return choices[s.IntN(len(choices))] }

// Some keeps each choice with the given chance.
func Some[T any](s Source, percent int, choices ...T) (kept []T) {
	for _, choice := range choices {
		if Chance(s, percent) {
			kept = append(kept, choice)
		}
	}
	return kept
}

// Sometimes returns value with the given chance, and otherwise the zero value.
func Sometimes[T any](s Source, percent int, value T) (orZero T) {
	if Chance(s, percent) {
		return value
	}
	return orZero
}

// UpTo returns between none and most results of one.
func UpTo[T any](s Source, most int, one func() T) (list []T) {
	for range s.IntN(most + 1) {
		list = append(list, one())
	}
	return list
}
