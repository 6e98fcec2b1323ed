// SPDX-License-Identifier: GPL-2.0
// Maps, JSON, the garbage collector and a channel.
package main

import (
	"encoding/json"
	"fmt"
	"sort"
)

func main() {
	lists := make(chan []string)

	go func() {
		for {
			var words []string
			for i := 0; i < 5000; i++ {
				words = append(words, fmt.Sprintf("word%d", i*2654435761%997))
			}
			lists <- words
		}
	}()
	for words := range lists {
		counts := map[string]int{}

		sort.Strings(words)
		for _, word := range words {
			counts[word]++
		}
		text, _ := json.Marshal(counts)
		json.Unmarshal(text, &counts)
	}
}
