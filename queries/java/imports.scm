(package_declaration [(identifier) (scoped_identifier)] @package)

; In a static import, the module is a class.
(import_declaration (scoped_identifier scope: (_) @import.module name: (_) @import.item) . ";") @import
(import_declaration [(identifier) (scoped_identifier)] @import.module (asterisk) @import.all) @import
