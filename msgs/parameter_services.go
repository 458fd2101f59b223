package msgs

// ListParametersRequest requests the names under some prefixes, or for all.
type ListParametersRequest struct {
	Prefixes []string
	Depth    uint64 // 0 for any depth
}

// TypeName implements [Message].
func (ListParametersRequest) TypeName() string { return "rcl_interfaces/srv/ListParameters_Request" }

// ListParametersResponse is the response to a [ListParametersRequest].
type ListParametersResponse struct {
	Result ListParametersResult
}

// TypeName implements [Message].
func (ListParametersResponse) TypeName() string { return "rcl_interfaces/srv/ListParameters_Response" }

// GetParametersRequest requests values.
type GetParametersRequest struct {
	Names []string
}

// TypeName implements [Message].
func (GetParametersRequest) TypeName() string { return "rcl_interfaces/srv/GetParameters_Request" }

// GetParametersResponse has one value per name requested.
type GetParametersResponse struct {
	Values []ParameterValue
}

// TypeName implements [Message].
func (GetParametersResponse) TypeName() string { return "rcl_interfaces/srv/GetParameters_Response" }

// GetParameterTypesRequest requests types.
type GetParameterTypesRequest struct {
	Names []string
}

// TypeName implements [Message].
func (GetParameterTypesRequest) TypeName() string {
	return "rcl_interfaces/srv/GetParameterTypes_Request"
}

// GetParameterTypesResponse has one type per name requested.
type GetParameterTypesResponse struct {
	Types []uint8
}

// TypeName implements [Message].
func (GetParameterTypesResponse) TypeName() string {
	return "rcl_interfaces/srv/GetParameterTypes_Response"
}

// DescribeParametersRequest requests descriptors.
type DescribeParametersRequest struct {
	Names []string
}

// TypeName implements [Message].
func (DescribeParametersRequest) TypeName() string {
	return "rcl_interfaces/srv/DescribeParameters_Request"
}

// DescribeParametersResponse has one descriptor per name requested.
type DescribeParametersResponse struct {
	Descriptors []ParameterDescriptor
}

// TypeName implements [Message].
func (DescribeParametersResponse) TypeName() string {
	return "rcl_interfaces/srv/DescribeParameters_Response"
}

// SetParametersRequest requests changes that succeed or fail one by one.
type SetParametersRequest struct {
	Parameters []Parameter
}

// TypeName implements [Message].
func (SetParametersRequest) TypeName() string { return "rcl_interfaces/srv/SetParameters_Request" }

// SetParametersResponse has one result per change.
type SetParametersResponse struct {
	Results []SetParametersResult
}

// TypeName implements [Message].
func (SetParametersResponse) TypeName() string { return "rcl_interfaces/srv/SetParameters_Response" }

// SetParametersAtomicallyRequest requests changes that succeed or fail together.
type SetParametersAtomicallyRequest struct {
	Parameters []Parameter
}

// TypeName implements [Message].
func (SetParametersAtomicallyRequest) TypeName() string {
	return "rcl_interfaces/srv/SetParametersAtomically_Request"
}

// SetParametersAtomicallyResponse has the result of all the changes.
type SetParametersAtomicallyResponse struct {
	Result SetParametersResult
}

// TypeName implements [Message].
func (SetParametersAtomicallyResponse) TypeName() string {
	return "rcl_interfaces/srv/SetParametersAtomically_Response"
}
