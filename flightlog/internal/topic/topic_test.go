package topic

import (
	"slices"
	"testing"
)

func TestDecimationBoundsMemoryAndKeepsEvenSpacing(t *testing.T) {
	for _, fieldCount := range []int{1, 99} {
		set := &Set{Select: func(*Topic, string) bool { return true }}
		topic, err := set.AddTopic("a", "", slices.Repeat([]string{"x"}, fieldCount))
		if err != nil {
			t.Fatal(err)
		}
		values, messageCount := make([]float64, fieldCount), 5*min(MaxSamples, MaxNumbers/(1+fieldCount))/2
		for k := range messageCount {
			if values[0] = float64(k); topic.CountMessage() {
				topic.Append(float64(k), values)
			}
		}
		if topic.Decimation != 4 || len(topic.Time) != messageCount/4 || !slices.Equal(topic.Time, topic.GetColumn("x")) {
			t.Fatalf("%d fields: %d samples at a decimation of %d", fieldCount, len(topic.Time), topic.Decimation)
		}
		for k, time := range topic.Time {
			if time != float64(4*k) {
				t.Fatalf("%d fields: sample %d is message %g", fieldCount, k, time)
			}
		}
	}
}
