(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @definition.function
(class_definition name: (_) @name superclasses: (_)? @bases body: (_) @body) @definition.class
(type_alias_statement left: (_) @name right: (_) @type) @definition.type

(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @name)
  type: (_)? @type
  right: (_)? @value
  (#eq? @_self "self")) @definition.attribute

(assignment left: (_) @binding type: (_)? @type right: (_)? @value) @declaration
(named_expression name: (_) @binding value: (_) @value)
(parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @binding)
(lambda_parameters (identifier) @binding)
(typed_parameter . (_) @binding type: (_) @type)
(default_parameter name: (_) @binding value: (_) @value)
(typed_default_parameter name: (_) @binding type: (_) @type)
(for_statement left: (_) @binding right: (_) @each)
(for_in_clause left: (_) @binding right: (_) @each)
(as_pattern . (_) @entered alias: (_) @binding)

; A test of a value's class tells its type from there on.
(call
  function: (identifier) @_function
  arguments: (argument_list . (identifier) @narrowed . (_) @type)
  (#eq? @_function "isinstance"))

(return_statement (_) @return)
(keyword_argument name: (_) @label)

[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope
