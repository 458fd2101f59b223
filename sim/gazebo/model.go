package gazebo

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/gonum/spatial/r3"
)

// Limits on a user's model.
const (
	maxModelFileSize = 16 << 20 // bytes
	maxModelFiles    = 64       // the model and all that it includes
)

const resourcePathVariable = "GZ_SIM_RESOURCE_PATH"

// Model describes a user's SDF multirotor. Gazebo loads the file unchanged.
type Model struct {
	path          string   // absolute, of the SDF file
	resourcePaths []string // directories that model:// URIs are resolved in
	motors        []sdfPlugin
	spawnHeight   float64 // m, from the model's pose
	bodyOffset    r3.Vec  // m, of the first link's centre of mass in the model frame
	hasBody       bool
}

// The parts of an SDF model that LoadModel reads.
type (
	sdfModel struct {
		Pose  sdfPose `xml:"pose"`
		Links []struct {
			Pose         sdfPose `xml:"pose"`
			InertialPose sdfPose `xml:"inertial>pose"`
		} `xml:"link"`
		Includes []struct {
			URI  string   `xml:"uri"`
			Pose *sdfPose `xml:"pose"`
		} `xml:"include"`
		Plugins []sdfPlugin `xml:"plugin"`
	}
	sdfPlugin struct {
		Name      string `xml:"name,attr"`
		Namespace string `xml:"robotNamespace"`
		SubTopic  string `xml:"commandSubTopic"`
	}
	// sdfPose is the translation of a pose.
	sdfPose r3.Vec
)

func (p *sdfPose) UnmarshalText(text []byte) error {
	if strings.TrimSpace(string(text)) == "" {
		return nil
	}
	if _, err := fmt.Sscan(string(text), &p.X, &p.Y, &p.Z); err != nil {
		return fmt.Errorf("<pose> %.60q: %w", text, err)
	}
	return nil
}

// LoadModel reads a model from an SDF file, a model directory, or a name in GZ_SIM_RESOURCE_PATH,
// and checks that its motors can be commanded. An empty location returns nil, the built-in quadrotor.
func LoadModel(location string) (*Model, error) {
	if location == "" {
		return nil, nil
	}
	m := &Model{resourcePaths: filepath.SplitList(os.Getenv(resourcePathVariable))}
	if err := m.load(location); err != nil {
		return nil, fmt.Errorf("model %s: %w", location, err)
	}
	return m, nil
}

func (m *Model) load(location string) (err error) {
	if m.path, err = m.resolveURI(location, "."); err != nil {
		return err
	}
	// A model's directory usually lies beside those of the models that it includes.
	m.resourcePaths = append(m.resourcePaths, filepath.Dir(filepath.Dir(m.path)))
	root, err := readModelFile(m.path)
	if err != nil {
		return err
	}
	m.spawnHeight = root.Pose.Z
	fileCount := 1
	if err := m.collect(root, m.path, r3.Vec{}, &fileCount); err != nil {
		return err
	}
	if len(m.motors) == 0 {
		return errors.New("no gz::sim::systems::MulticopterMotorModel plugin; expected one for each rotor")
	}
	if slices.ContainsFunc(m.motors, func(p sdfPlugin) bool { return p != m.motors[0] || p.SubTopic == "" }) {
		return errors.New("expected the same <commandSubTopic> and <robotNamespace> in every MulticopterMotorModel plugin")
	}
	return nil
}

// collect records the motors and the first link of a model at offset in the root model, and of its includes.
func (m *Model) collect(model *sdfModel, path string, offset r3.Vec, fileCount *int) error {
	if len(model.Links) > 0 && !m.hasBody {
		body := model.Links[0]
		m.hasBody, m.bodyOffset = true, r3.Add(offset, r3.Add(r3.Vec(body.Pose), r3.Vec(body.InertialPose)))
	}
	for _, plugin := range model.Plugins {
		if strings.HasSuffix(plugin.Name, "::MulticopterMotorModel") {
			m.motors = append(m.motors, sdfPlugin{Namespace: strings.Trim(plugin.Namespace, "/ \t\r\n"), SubTopic: strings.Trim(plugin.SubTopic, "/ \t\r\n")})
		}
	}
	for _, include := range model.Includes {
		if *fileCount++; *fileCount > maxModelFiles {
			return fmt.Errorf("more than %d included files", maxModelFiles)
		}
		includedPath, err := m.resolveURI(strings.TrimSpace(include.URI), filepath.Dir(path))
		if err != nil {
			return err
		}
		included, err := readModelFile(includedPath)
		if err != nil {
			return err
		}
		pose := cmp.Or(include.Pose, &included.Pose)
		if err := m.collect(included, includedPath, r3.Add(offset, r3.Vec(*pose)), fileCount); err != nil {
			return err
		}
	}
	return nil
}

// resolveURI returns the absolute path of the SDF file that a path or a model:// URI refers to.
func (m *Model) resolveURI(uri, baseDirectory string) (string, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(uri, "model://"), "file://")
	directories := append([]string{baseDirectory}, m.resourcePaths...)
	if filepath.IsAbs(name) {
		directories = []string{""}
	}
	for _, directory := range directories {
		for _, path := range []string{filepath.Join(directory, name), findModelFile(filepath.Join(directory, name))} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				return filepath.Abs(path)
			}
		}
	}
	return "", fmt.Errorf("%.200q is not an SDF file or a model directory, here or in %s", uri, resourcePathVariable)
}

// findModelFile returns the SDF file that a model directory's model.config names, or else model.sdf.
func findModelFile(directory string) string {
	var config struct {
		SDF string `xml:"sdf"`
	}
	_ = decodeXMLFile(filepath.Join(directory, "model.config"), &config) // Gazebo reports an invalid one
	return filepath.Join(directory, cmp.Or(strings.TrimSpace(config.SDF), "model.sdf"))
}

func readModelFile(path string) (*sdfModel, error) {
	var document struct {
		Model *sdfModel `xml:"model"`
	}
	if err := decodeXMLFile(path, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if document.Model == nil {
		return nil, fmt.Errorf("%s has no <model> directly under <sdf>", path)
	}
	return document.Model, nil
}

func decodeXMLFile(path string, document any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxModelFileSize {
		return fmt.Errorf("larger than %d MiB", maxModelFileSize>>20)
	}
	decoder := xml.NewDecoder(file)
	// The elements that are read hold ASCII, whatever encoding the file declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return charmap.ISO8859_1.NewDecoder().Reader(r), nil }
	return decoder.Decode(document)
}

// RotorCount returns the number of motor plugins. A nil Model is the built-in quadrotor.
func (m *Model) RotorCount() int {
	if m == nil {
		return len(builtInRotors)
	}
	return len(m.motors)
}
