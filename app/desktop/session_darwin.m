//go:build desktop

#import <Cocoa/Cocoa.h>
#import <objc/runtime.h>

#include "_cgo_export.h"

typedef NSApplicationTerminateReply (*ShouldTerminate)(id, SEL, NSApplication *);

static ShouldTerminate wailsShouldTerminate;

// The quit event has a reason only when the user logs out, restarts or shuts down.
static NSApplicationTerminateReply shouldTerminate(id delegate, SEL selector, NSApplication *app) {
	NSAppleEventDescriptor *event = [[NSAppleEventManager sharedAppleEventManager] currentAppleEvent];
	if ([event attributeDescriptorForKeyword:kAEQuitReason] == nil && [event paramDescriptorForKeyword:kAEQuitReason] == nil) {
		return wailsShouldTerminate(delegate, selector, app);
	}
	chaperoneSessionEnded();
	return NSTerminateNow;
}

static BOOL shouldHandleReopen(id delegate, SEL selector, NSApplication *app, BOOL hasVisibleWindows) {
	chaperoneReopened();
	return YES;
}

// Wails has no option for either, so they are set on the class of its application's delegate.
void chaperoneFollowSession(void) {
	Class delegate = NSClassFromString(@"AppDelegate");
	Method terminate = class_getInstanceMethod(delegate, @selector(applicationShouldTerminate:));
	if (terminate == NULL) {
		return;
	}
	wailsShouldTerminate = (ShouldTerminate)method_setImplementation(terminate, (IMP)shouldTerminate);
	class_addMethod(delegate, @selector(applicationShouldHandleReopen:hasVisibleWindows:), (IMP)shouldHandleReopen, "c@:@c");
}
